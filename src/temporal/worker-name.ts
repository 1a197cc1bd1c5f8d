// What a worker is called in Temporal. Its name says which work it can take.
import { hostname } from 'node:os';
import { FORMAT } from '../protocol/release.js';

const buildSuffix = (build?: string) => (build === undefined ? '' : ` build ${build}`);

export const workerName = (build?: string): string =>
  `${process.pid}@${hostname()} release ${FORMAT}${buildSuffix(build)}`;

export const isOfBuild = (name: string, build: string): boolean => name.endsWith(buildSuffix(build));

/** Release 1 did not give its number. */
export const isOlderWorker = (name: string): boolean => Number(/ release (\d+)/.exec(name)?.[1] ?? 1) < FORMAT;
