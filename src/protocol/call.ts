import { type CallbackRequest, type OutputRequest, type ParamsRequest } from './work.js';

export interface Redelivery {
  /** When it first failed. */
  since: number;
  attempts: number;
  error: string;
  /** Absent once it has been given up. */
  retryAt?: number;
}

/** Copies the record of the closed pass that holds `rerun` to the store. */
export interface KeepRequest {
  type: 'keep';
  runId: string;
  rerun: number;
}

export interface CallStart {
  project: string;
  /** The deployed build, whose schemas judge params and outputs. */
  build?: string;
  request: CallbackRequest | ParamsRequest | OutputRequest | KeepRequest;
  /** The run's own try, for an alert that it could not deliver. */
  tried?: Redelivery;
}
