const FIELDS: Record<string, string> = {
  from: '“From”',
  to: '“To”',
  reverse: '“Newest first”',
  'max-active': '“Runs at once”',
  'intervals-per-run': '“Intervals in a run”',
  output: 'the output',
  params: 'the params',
};

/** The client's refusals name the command line's flags, which are fields here. Commands and quoted names stay whole. */
export const inFieldWords = (message: string): string =>
  message.replace(/`[^`]*`|"[^"]*"|(?<![\w-])--([a-z-]+)/g, (text, flag: string = '') =>
    Object.hasOwn(FIELDS, flag) ? FIELDS[flag]! : text,
  );
