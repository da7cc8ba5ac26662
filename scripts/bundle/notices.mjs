// The licence texts that must go with the bundle.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const AWS = "node_modules/@aws-sdk/core/LICENSE";
/** For packages that ship no text: a copy from their repository, or that of another package from the same one. */
const TEXT_ELSEWHERE = {
  "@ai-sdk/provider-utils": "node_modules/@ai-sdk/provider/LICENSE",
  "@aws-sdk/credential-provider-http": AWS,
  "@aws-sdk/credential-provider-login": AWS,
  "@aws-sdk/nested-clients": AWS,
  "@cfworker/json-schema": "scripts/bundle/licences/cfworker.txt",
  saxes: "scripts/bundle/licences/saxes.txt",
};

/** A text that only names a licence, such as "MIT", has none of these words. */
const GRANT = /permission|redistribution|licensed under|public domain/i;

const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n").trim();

function readLicence({ name, folder }) {
  const files = (pattern) =>
    readdirSync(folder)
      .filter((file) => pattern.test(file))
      .sort()
      .map((file) => read(join(folder, file)));
  const licence = [
    files(/^(licen[cs]e|copying)/i).join("\n\n"),
    /^(?:#+ *)?licen[cs]e\s*$[\s\S]*/im.exec(files(/^readme/i).join("\n\n"))?.[0] ?? "",
    Object.hasOwn(TEXT_ELSEWHERE, name) ? read(TEXT_ELSEWHERE[name]) : "",
  ].find((text) => GRANT.test(text));
  return licence && [licence, ...files(/^notice/i)].join("\n\n");
}

export function readNotices(packages) {
  const notices = packages.map((each) => ({ ...each, text: readLicence(each) }));
  const empty = notices.filter(({ text }) => !text).map(({ name, version }) => `${name} ${version}`);
  if (empty.length > 0)
    throw new Error(
      `No licence text was found for ${empty.join(", ")}. Copy it from the package's repository into ` +
        "scripts/bundle/licences/, and name it in scripts/bundle/notices.mjs.",
    );
  return notices
    .map(
      ({ name, version, license, text }) =>
        `${name} ${version}${license ? ` (${license})` : ""}\n\n${text}\n`,
    )
    .join(`\n${"-".repeat(80)}\n\n`);
}
