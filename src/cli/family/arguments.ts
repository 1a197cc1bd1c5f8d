// How a command is told of one DAG or of many.
import type { Command } from 'commander';
import { TempodagError } from '../../base/errors.js';
import { isGlob } from '../../base/globs.js';
import type { Family, TempodagClient } from '../../client/types/index.js';
import { filled, repeated } from '../arguments.js';
import { DATE_HELP, type Globals, local, withClient } from '../command.js';

interface Choice {
  tag?: string[];
  owner?: string;
  from?: string;
  to?: string;
  stale?: boolean;
}

export interface Shape {
  /** With no DAG, it is about them all. */
  optional?: true;
  /** A DATE may follow the DAGs. */
  dated?: true;
}

const DAGS_HELP = "a deployed DAG's id, or a quoted glob such as 'ingest.*'; '!ID' leaves one out";
const LIKE_A_DATE = /^\s*(latest\s*$|\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d{4})/i;

/** Beside a range or `--stale` there should be no date, so only a word that looks like one is taken for it. */
export function splitDate(words: string[], { tag, owner, from, to, stale }: Choice): { ids: string[]; date?: string } {
  const last = words.at(-1);
  const needsDate = (from ?? to) === undefined && !stale;
  const hasDags = words.length > 1 || (tag ?? owner) !== undefined;
  const isDate = last !== undefined && hasDags && !isGlob(last) && (needsDate || LIKE_A_DATE.test(last));
  return isDate ? { ids: words.slice(0, -1), date: last } : { ids: words };
}

/** Gives a command its DAGs, `--tag` and `--owner`. */
export function withDags(command: Command, { optional, dated }: Shape = {}): Command {
  if (!optional) command.usage(`[options] <DAG>...${dated ? ' [DATE]' : ''}`);
  return command
    .argument('[DAG...]', dated ? `${DAGS_HELP}; and last, ${DATE_HELP}` : DAGS_HELP)
    .option('--tag <TAG>', 'only the DAGs with this tag; repeat it for those with them all', repeated)
    .option('--owner <NAME>', 'only the DAGs of this owner', filled);
}

/** The action of such a command. One plain id goes to `one`, and anything else to `many`. */
export function oneOrMany<Flags>(
  one: (client: TempodagClient, flags: Flags & Globals, dagId: string, date?: string) => Promise<void>,
  many: (family: Family, client: TempodagClient, flags: Flags & Globals, date?: string) => Promise<void>,
  {
    dated,
    all,
  }: Pick<Shape, 'dated'> & { all?: (client: TempodagClient, flags: Flags & Globals) => Promise<void> } = {},
) {
  return local<Flags & Choice, [string[]]>((flags, words) => {
    const { ids, date } = dated ? splitDate(words, flags) : { ids: words, date: undefined };
    const { tag: tags, owner } = flags;
    const [first, second] = ids;
    const isChosen = (tags ?? owner) !== undefined;
    if (first === undefined && !isChosen) {
      if (all) return withClient(flags, (client) => all(client, flags));
      throw new TempodagError('bad_input', "Missing required argument 'DAG'. Give an id, a glob, --tag or --owner.");
    }
    return withClient(flags, (client) =>
      first !== undefined && second === undefined && !isChosen && !isGlob(first)
        ? one(client, flags, first, date)
        : many(client.family({ ids: first === undefined ? undefined : ids, tags, owner }), client, flags, date),
    );
  });
}
