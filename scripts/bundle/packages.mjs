// Which third-party packages ship: those with code in the bundle, and those that npm installs beside it.

function described(folder, lock, bundled) {
  if (!lock.packages[folder]) throw new Error(`${folder} is not in package-lock.json. Run \`npm ci\`.`);
  const { name = folder.split("node_modules/").at(-1), version, license, integrity } = lock.packages[folder];
  return { name, version, license, integrity, folder, bundled };
}

function refuseDuplicates(packages) {
  const twice = packages.filter((each) =>
    packages.some((other) => other !== each && other.name === each.name),
  );
  if (twice.length === 0) return;
  throw new Error(
    [
      "A package is bundled more than once:",
      ...twice.map(({ name, version, folder }) => `  ${name} ${version} in ${folder}`),
      'Run `npm dedupe`. If a dependent pins another version, add the package to "overrides" in package.json.',
    ].join("\n"),
  );
}

/** Takes esbuild's metafile and package-lock.json. A package that tree shaking left nothing of does not ship. */
export function shippedPackages(metafile, lock) {
  const folders = Object.values(metafile.outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    // What comes before the first node_modules is where a symbolic link led.
    .flatMap(([path]) => /(?:node_modules\/(?:@[^/]+\/)?[^/]+\/)+/.exec(path)?.[0].slice(0, -1) ?? []);
  const bundled = [...new Set(folders)].map((folder) => described(folder, lock, true));
  refuseDuplicates(bundled);
  const installed = Object.entries(lock.packages)
    .filter(([folder, { dev, devOptional }]) => folder !== "" && !dev && !devOptional)
    .map(([folder]) => described(folder, lock, false));
  return [...bundled, ...installed].sort((a, b) => (a.name < b.name ? -1 : 1));
}
