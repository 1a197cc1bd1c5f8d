export { graphOf, intervals, type TaskNode } from './inspect.js';
export type { Mock, MockContext, Mocks } from './mocks.js';
export { mock, type MockOf } from './typed-mock.js';
export type { SimulateOptions } from './options.js';
export { simulate } from './simulate.js';
export type { RunReport, TaskReport } from '../protocol/report.js';
export { simulateSystem } from './simulate-system.js';
export type { SimulatedSystem, SimulateSystemOptions } from './system-options.js';
export type { RunSummary } from '../protocol/report.js';
