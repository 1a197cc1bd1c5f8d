import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.js';
import * as tempodag from '../../src/index.js';
import { LIMITS } from '../../src/base/limits.js';
import { ACTIONS } from '../../src/protocol/history.js';
import { TRIGGER_RULES } from '../../src/protocol/plan.js';
import { readPage } from './pages.js';

const textOf = (name: string) => readPage(`docs/${name}.md`).text;

test('limits.md gives each limit its value', () => {
  const rows: Record<keyof typeof LIMITS, string> = {
    tasksPerDag: 'tasks in a DAG',
    itemsPerMap: 'items in a mapped task',
    outputBytes: 'one output',
    markedOutputBytes: 'the output given with a mark',
    jsonDepth: 'levels of nesting',
    progressBytes: 'what `saveProgress` keeps',
    retryAfters: 'calls of `retryAfter`',
    restates: 'offsets in `restate`',
    metricsPerTask: "a task's metrics",
    warningsPerTask: "a task's warnings",
    warningLength: "a warning's text",
    paramsBytes: "a run's params",
    memoBytes: 'a memo, once',
    logBytesPerAttempt: "one attempt's log",
    intervalsPerRequest: 'intervals in one',
    unscheduledRunsInLedger: "a DAG's runs without",
    simulatedChecks: 'checks of a simulated sensor',
    approvalMessageCharacters: "an approval's message",
    externalArgsBytes: "a call's arguments",
    externalItemArgsBytes: "an item's arguments",
    externalCallsAtOnce: "a run's calls to",
    triggerIds: "a DAG's trigger ids",
    replacedPassesBytes: "an open run's passes",
    assetDataBytes: "an asset event's id",
  };
  const stated = Object.entries(rows).map(([name, row]) => {
    const [, digits, unit] = textOf('limits').match(new RegExp(`^\\| ${row}.*?\\|\\D*([\\d,]+) (KB|MB)?`, 'm'))!;
    return [name, Number(digits.replaceAll(',', '')) * ({ KB: 1024, MB: 1024 ** 2 }[unit] ?? 1)];
  });
  expect(Object.fromEntries(stated)).toEqual(LIMITS);
});

test('cli.md has every command, with exactly its flags', () => {
  const usages = [...textOf('cli').matchAll(/`([^`\n]+)`/g)].map(([, usage]) => `${usage} `);
  const flagsOf = ({ options }: Command) => options.map(({ long }) => long).sort();
  const program = createProgram();
  const commands = program.commands.flatMap((command) => [command, ...command.commands]);
  const nameOf = (command: Command) =>
    `${command.parent === program ? '' : `${command.parent!.name()} `}${command.name()}`;

  for (const command of commands.filter(({ commands }) => commands.length === 0)) {
    const own = usages.filter((usage) => usage.startsWith(`${nameOf(command)} `));
    expect(own, nameOf(command)).not.toEqual([]);
    // One sentence gives these for all the commands that take them.
    if (ACTIONS.some((action) => action === nameOf(command))) own.push('--by --note');
    if (own.some((usage) => /\bDAGS\b/.test(usage))) own.push(' --tag --owner');
    expect([...new Set(own.join('').match(/--[\w-]+/g))].sort(), nameOf(command)).toEqual(flagsOf(command));
  }
  expect(flagsOf(program).filter((flag) => flag !== '--version' && !usages.includes(`${flag} `))).toEqual([]);
});

test('the reference names everything that the package exports', () => {
  expect(
    Object.keys(tempodag).filter((name) => !new RegExp(`\`(new )?${name}[\`(]`).test(textOf('reference'))),
  ).toEqual([]);
});

test('tasks.md has a row for each rule', () => {
  expect(TRIGGER_RULES.filter((rule) => !textOf('tasks').includes(`\n| \`${rule}\``))).toEqual([]);
});
