// The options of the kinds that run a program.
import { splitCall } from '../spec/python-call.js';
import { isSecret } from '../spec/resources.js';
import * as read from './readers.js';

const meaning = read.oneOf(['success', 'skip', 'fail']);

export function command(value: unknown): void {
  if (typeof value === 'function' || (typeof value === 'string' && value.trim() !== '')) return;
  if (!Array.isArray(value) || !value[0]) {
    read.refuse(
      value,
      'a command',
      'Use the program and its arguments in an array, a function that returns one, or a string for bash.',
    );
  }
  for (const part of value) {
    if (isSecret(part)) read.refuse(part, 'safe among arguments, which other users can see', 'Pass it in `env`.');
    read.text(part);
  }
}

export function environment(value: unknown): void {
  if (typeof value === 'function') return;
  if (!read.isRecord(value)) read.refuse(value, 'a set of variables', 'Use an object, or a function that returns one.');
  for (const entry of Object.values(value)) {
    if (isSecret(entry)) read.checkSecret(entry);
    else if (entry !== undefined) read.text(entry);
  }
}

export function exitCodes(value: unknown): void {
  if (!read.isRecord(value)) read.refuse(value, 'a set of statuses', "Write it as in { 99: 'skip' }.");
  for (const [status, given] of Object.entries(value)) {
    if (!/^(0|[1-9]\d*)$/.test(status)) read.refuse(status, 'an exit status', 'Use a whole number, such as 99.');
    meaning(given);
  }
}

export function pythonCall(value: unknown): void {
  if (typeof value === 'string' && splitCall(value)) return;
  read.refuse(value, 'a Python function', "Write 'path/to/file.py:name' or 'package.module:name'.");
}

export function pythonInputs(value: unknown): void {
  if (!read.isRecord(value) || !('context' in value)) return;
  read.refuse('context', "free as an input's name, since that parameter gets the context", 'Rename the input.');
}
