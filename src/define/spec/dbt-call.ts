import type { Json } from '../../base/json.js';
import type { Context } from './context.js';
import type { Awaitable, ProgramOptions } from './options.js';

type Vars = Readonly<Record<string, Json>>;

/** How dbt is called. Paths start at the project's folder. */
export interface DbtSettings extends Pick<ProgramOptions, 'env'> {
  /** The folder that holds `dbt_project.yml`. */
  project: string;
  /** The folder that holds `profiles.yml`. Default: dbt's own, which is that project's folder and then `~/.dbt`. */
  profiles?: string;
  target?: string;
  /** Added to `interval_start` and `interval_end`. Other users can see them, so give secrets in `env`. */
  vars?: Vars | ((context: Context) => Awaitable<Vars>);
  /** Default: the `dbt` in a `.venv`, of the dbt project or else of this one, and then that on the PATH. */
  executable?: string;
}

/** What `dbt()` leaves in a task for the worker. */
export interface DbtCall extends Pick<DbtSettings, 'vars' | 'executable'> {
  folder: string;
  flags: string[];
  nodes: { id: string; name: string; selector: string; isTest: boolean }[];
  hasEventTime: boolean;
  /** Those that count in the DAG's version. All tasks of one `dbt()` share the list. */
  files: { folder: string; glob: string }[];
}
