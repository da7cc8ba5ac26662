// An ext4 file system in a file. The file holds what reached the disk, and nothing of what is only in memory.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";

const run = (command, ...args) => execFileSync(command, args, { encoding: "utf8" }).trim();

export class Image {
  #device;

  static create(file, size) {
    run("truncate", "-s", size, file);
    run("mkfs.ext4", "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", file);
    return new Image(file);
  }

  constructor(file) {
    this.file = file;
    this.folder = `${file}.mount`;
  }

  /** Mounts it for the time of `work`. */
  async use(work) {
    mkdirSync(this.folder);
    this.#device = run("losetup", "--find", "--show", this.file);
    try {
      run("mount", this.#device, this.folder);
      try {
        return await work();
      } finally {
        run("umount", this.folder);
      }
    } finally {
      run("losetup", "--detach", this.#device);
    }
  }

  /** A copy of one instant: it is taken again if the kernel wrote meanwhile. */
  copy(file) {
    for (;;) {
      const before = this.#activity();
      run("cp", "--sparse=always", this.file, file);
      if (before.inFlight === "0" && this.#activity().writes === before.writes) return new Image(file);
    }
  }

  #activity() {
    const stat = readFileSync(`/sys/block/${basename(this.#device)}/stat`, "utf8")
      .trim()
      .split(/\s+/);
    return { writes: stat[4], inFlight: stat[8] };
  }
}
