import type { TempodagClient } from '../client/types/index.js';
import type { Fault } from '../protocol/fault.js';

export interface AppOptions {
  client: TempodagClient;
  /** What every caller of the API must present. */
  token?: string;
  /** The header in which a sign-in proxy names the user. A request without it is refused. */
  userHeader?: string;
  /** Refuse every action. */
  readOnly?: boolean;
  /** Where Temporal's own UI is, for links to workflows. */
  temporalUiUrl?: string;
  /** The files that fail to load now. Default: those of the project's last deploy. */
  faults?: () => Fault[];
}
