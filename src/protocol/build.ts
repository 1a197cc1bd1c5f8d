import { TempodagError } from '../base/errors.js';

/** A build's id as it was typed, or as a variable held it. An empty one is none. */
export function readBuild(given: string | undefined): string | undefined {
  const build = given?.trim();
  if (!build || /^[\w.:/@+-]{1,100}$/.test(build)) return build || undefined;
  const fix = 'Use up to 100 of A-Z, a-z, 0-9 and _ . : / @ + -, such as a commit or the tag of an image.';
  throw new TempodagError('bad_input', `${JSON.stringify(build.slice(0, 120))} is not a valid build. ${fix}`);
}
