export { graphOf, intervals, type TaskNode } from './inspect.js';
export type { Mock, MockContext } from './mocks.js';
export type { SimulateOptions } from './options.js';
export { simulate } from './simulate.js';
export type { RunReport, TaskReport } from '../protocol/report.js';
