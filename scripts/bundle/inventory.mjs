// The shipped packages as documents for scanners. They hold no time or random id, so a rebuild gives the same bytes.

const purl = ({ name, version }) => `pkg:npm/${name.replace("@", "%40")}@${encodeURIComponent(version)}`;

function component(type, { name, version, license }) {
  const id = purl({ name, version });
  return { type, "bom-ref": id, name, version, purl: id, licenses: license && [{ expression: license }] };
}

/** The hash is that of the package's tarball on the registry. */
function library(each) {
  const [, bits, hash] = /^sha(\d+)-(\S+)/.exec(each.integrity);
  return {
    ...component("library", each),
    hashes: [{ alg: `SHA-${bits}`, content: Buffer.from(hash, "base64").toString("hex") }],
    properties: [{ name: "cdx:npm:package:bundled", value: String(each.bundled) }],
  };
}

export function billOfMaterials(manifest, packages) {
  return {
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    version: 1,
    metadata: { component: component("application", manifest) },
    components: packages.map(library),
    dependencies: [{ ref: purl(manifest), dependsOn: packages.map(purl) }],
  };
}

/** The files of a project that depends on just these packages, which is what `npm audit` reads. */
export function auditProject(manifest, packages) {
  const project = {
    name: `${manifest.name}-contents`,
    version: manifest.version,
    dependencies: Object.fromEntries(packages.map(({ name, version }) => [name, version])),
  };
  const locked = packages.map(({ name, version, integrity }) => [
    `node_modules/${name}`,
    { version, integrity },
  ]);
  return {
    "package.json": { ...project, private: true },
    "package-lock.json": {
      name: project.name,
      version: project.version,
      lockfileVersion: 3,
      packages: { "": project, ...Object.fromEntries(locked) },
    },
  };
}
