import { test } from 'vitest';
import { listManyRuns } from './many-runs.js';

test('runs are listed in order across pages and DAGs', () => listManyRuns(12_000, 128));
