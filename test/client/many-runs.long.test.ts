import { test } from 'vitest';
import { listManyRuns } from './many-runs.js';

test('a million runs are listed with a small heap', () => listManyRuns(1_000_000, 128));
