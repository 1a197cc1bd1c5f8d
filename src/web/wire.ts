// The API's own answers. All others are the client's types as they are.
import type { ErrorCode } from '../base/errors.js';
import type { TaskReport } from '../protocol/report.js';

export interface Info {
  project: string;
  namespace: string;
  address: string;
  readOnly: boolean;
  /** The API needs a token, so a browser can sign out. */
  hasToken: boolean;
  temporalUiUrl?: string;
  /** If it is set, a sign-in proxy names the user. */
  userHeader?: string;
}

export interface Health {
  status: 'ok';
  workers: number;
}

/** `items` holds one page, with those that need attention first. */
export interface TaskPage extends TaskReport {
  /** How many items pass the filter, on all pages. */
  itemsMatched?: number;
}

export type ProblemCode = ErrorCode | 'unauthorized' | 'forbidden' | 'read_only' | 'too_large' | 'internal';

export interface Problem {
  error: { code: ProblemCode; message: string };
}
