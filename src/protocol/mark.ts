import type { Json } from '../base/json.js';
import type { Decision } from './report.js';

/** A person's mark, as a run is told of it. With no `tasks`, it is of the whole run. */
export interface MarkOrder {
  type: 'mark';
  tasks: string[];
  as: 'success' | 'failed';
  decision: Decision;
  /** The output of each task or item that is named, already checked. That of a mapped task lists its items'. */
  output?: { json?: Json };
  /** `output` goes only to those that have none. */
  fills?: true;
}
