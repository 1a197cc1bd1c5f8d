export { tempodagPool } from './pool.js';
export { tempodagRun } from './run.js';
