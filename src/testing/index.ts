export { graphOf, intervals, type TaskNode } from './inspect.js';
export type { Mock, MockContext } from './mocks.js';
export { simulate, type SimulateOptions } from './simulate.js';
export type { RunReport, TaskReport } from '../protocol/report.js';
