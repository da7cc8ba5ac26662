import { digestOf } from "../scripts/digest.mjs";

console.log(digestOf(process.argv.slice(2)));
