import type { Audience } from "../core/errors.js";
import type { Redactor } from "../core/redact.js";
import type { HostTemplate } from "./hosts.js";
import type { ScratchFolder } from "./scratch/folder.js";

export interface ConnectOptions {
  /** The limit for each setup operation, and the default limit for a request. */
  timeoutMs: number;
  signal: AbortSignal;
  /** Learns the tokens that a refresh obtains. */
  redactor: Redactor;
  /** By default, a user of the command. */
  audience?: Audience;
  host?: HostTemplate;
  offerElicitation?: boolean;
  /** Tools that change nothing, whatever the server says of them. */
  readOnlyTools?: readonly string[];
  /** The folders that a client with the `roots` capability has open. By default, the working folder. */
  roots?: readonly string[];
  /** False opens no stream for announcements in the stateless protocol, since one keeps the process alive. */
  subscribes?: boolean;
  /** The run's model keys. A stdio server inherits no variable that holds one. */
  withheldKeys?: readonly string[];
  /** The folder of its lane. */
  scratch?: ScratchFolder;
  /** Its data is a copy of a fixture, in that folder. */
  worksOnCopy?: boolean;
}
