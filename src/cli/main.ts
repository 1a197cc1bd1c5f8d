#!/usr/bin/env node
import { originFile } from '../define/load/containment.js';
import { execute } from './execute.js';
import { EXIT } from './exit.js';
import { flush, warn } from './output.js';

// A worker's child carries on after such an error, and a deploy must not stop half done for one.
process.on('uncaughtException', (error) => {
  const file = originFile();
  if (file !== undefined) return warn(`${file}: Something that it started as it loaded has failed: ${String(error)}`);
  console.error(error);
  process.exit(EXIT.failed);
});

process.exitCode = (await execute(process.argv.slice(2))) ?? process.exitCode;
await flush();
// A DAG file may have opened a connection or a timer as it loaded, which would keep us alive.
process.exit();
