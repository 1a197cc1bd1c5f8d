// The UI reads what the client gives, so both ends share one set of types.
export type * from '../../../client/types/index.js';
export type * from '../../../client/types/index.js';
export type * from '../../../protocol/report.js';
export type { Author, HistoryEntry } from '../../../protocol/history.js';
export type * from '../../../protocol/attention.js';
export type { ParamField } from '../../../protocol/param-field.js';
export type { Fault } from '../../../protocol/fault.js';
export type * from '../../wire.js';
