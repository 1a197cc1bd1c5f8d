// Loaded by its path, where there is a `TEMPODAG_CODEC`.
import { WellFormedFailures } from './failure-converter.js';

export const failureConverter = new WellFormedFailures({ encodeCommonAttributes: true });
