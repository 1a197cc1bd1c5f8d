// The client's messages are written for the command line. These put them in the words of a page.

const FIELDS: Record<string, string> = {
  from: '“From”',
  to: '“To”',
  reverse: '“Newest first”',
  'max-active': '“Runs at once”',
  'intervals-per-run': '“Intervals in a run”',
  output: 'the output',
  params: 'the params',
};

/** Flags are fields here. Commands and quoted names stay whole. */
export const inFieldWords = (message: string): string =>
  message.replace(/`[^`]*`|"[^"]*"|(?<![\w-])--([a-z-]+)/g, (text, flag: string = '') =>
    Object.hasOwn(FIELDS, flag) ? FIELDS[flag]! : text,
  );

/** Clauses that send a person to a command for what the page shows, or links to. */
const POINTERS = [
  /(?:; see|\. See|; follow it with) `tempodag (?:why|logs|runs) [^`]*`/g,
  /[;.] `tempodag (?:why|pools|assets)\b[^`]*` (?:says|shows) [^.]*/g,
];

/** Undefined if no page has one for the command. */
function buttonFor(verb: string, rest: string): string | undefined {
  const [, , task] = /--task (['"]?)(.+?)\1(?: --|$)/.exec(rest) ?? [];
  if (verb === 'rerun') return rest.includes('--stale') ? '“Repair”' : task ? `“Rerun task” on ${task}` : '“Rerun”';
  if (verb === 'mark') return rest.includes('--from') ? undefined : task ? `“Mark task” on ${task}` : '“Mark”';
  if (verb === 'approve') return '“Approve”';
  if (verb === 'backfill') return '“Backfill”';
  if (verb === 'trigger') return '“Trigger” on the DAG’s page';
  return verb === 'resume' ? 'the switch on the DAG’s page' : undefined;
}

export const inButtonWords = (message: string): string =>
  POINTERS.reduce((text, pointer) => text.replace(pointer, ''), message).replace(
    /(\brun )?`tempodag ([a-z]+)([^`]*)`/g,
    (command, run: string | undefined, verb: string, rest: string) => {
      const button = buttonFor(verb, rest);
      return button === undefined ? command : `${run ? 'use ' : ''}${button}`;
    },
  );
