import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { TempodagError } from '../base/errors.js';
import type { Globals } from './command.js';
import { indent, plainLines, quoted } from './format/text.js';
import { report } from './output.js';
import { DEV_PACKAGES, devPackageRange, ownSource, starterFiles } from './starter.js';

export async function init(flags: Globals, dir: string): Promise<void> {
  const name = basename(resolve(dir))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
  const created: string[] = [];
  const kept: string[] = [];
  for (const [file, text] of Object.entries(starterFiles(flags.project ?? (name || 'pipelines')))) {
    const path = join(dir, file);
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text, { flag: 'wx' });
      created.push(file);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (!existsSync(path))
        throw new TempodagError('bad_input', `Cannot write ${path} (${code}). Choose another folder.`);
      kept.push(file);
    }
  }

  const steps = [
    ...(resolve(dir) === resolve('.') ? [] : [`cd ${quoted(dir)}`]),
    ...(created.includes('package.json') ? ['npm install'] : installsFor(dir)),
    'npx tempodag run    # run the DAG once',
    'npx vitest run      # test it, with no server',
    'npx tempodag dev    # put it on its schedule, with a UI',
  ];
  report(flags, { created, kept }, () =>
    plainLines(
      [
        ...created.map((file) => `created ${file}`),
        ...kept.map((file) => `kept    ${file}${file === '.gitignore' ? ' (it should list .tempodag and .env)' : ''}`),
        `\nNext:\n${indent(steps.join('\n'))}`,
      ].join('\n'),
    ),
  );
}

/** The commands that add what an existing project lacks. */
function installsFor(dir: string): string[] {
  const lacks = (name: string) => !existsSync(join(dir, 'node_modules', name));
  const tools = DEV_PACKAGES.filter(lacks).map((name) => quoted(`${name}@${devPackageRange(name)}`));
  return [
    ...(lacks('tempodag') ? [`npm install ${quoted(`tempodag@${ownSource()}`)}`] : []),
    ...(tools.length > 0 ? [`npm install --save-dev ${tools.join(' ')}`] : []),
  ];
}
