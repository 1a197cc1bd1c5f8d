#!/usr/bin/env node
import { execute } from './execute.js';
import { flush } from './output.js';

process.exitCode = (await execute(process.argv.slice(2))) ?? process.exitCode;
await flush();
// A connection that is still closing need not keep us alive.
process.exit();
