export type * from './changes.js';
export type * from './client.js';
export type * from './corrections.js';
export type * from './dates.js';
export type * from './deploys.js';
export type * from './family.js';
export type * from './reads.js';
