import { expect, test } from 'vitest';
import { TempodagError } from '../../src/base/errors.js';
import { migrateAsset } from '../../src/core/asset/index.js';
import { migrateDeployment, migrateLedger, unpackLedger } from '../../src/core/keeper/index.js';
import { migratePoolMemo } from '../../src/core/pool/index.js';
import { migrateRecord, readRecord } from '../../src/core/run/index.js';
import { play } from '../testing/system/play.js';
import { mutate } from './mutate.js';

const READERS = {
  ledger: (stored) => unpackLedger(migrateLedger(stored)),
  record: (stored) => readRecord(migrateRecord(stored)),
  pool: migratePoolMemo,
  asset: migrateAsset,
  deployment: migrateDeployment,
};

function storedBy(workflow) {
  if (workflow.id.endsWith('/keeper')) return { ledger: workflow.readMemo(), deployment: workflow.keeper.deployment };
  if (workflow.id.includes('/:pool/')) return { pool: workflow.readMemo() };
  if (workflow.id.includes('/:asset/')) return { asset: workflow.readLastState().state };
  return workflow.id.endsWith('Z') && workflow.readRecord ? { record: workflow.readRecord() } : {};
}

test('damaged state is read, or refused by name', async () => {
  const refused = new Set<string>();
  for (let seed = 1; seed <= 12; seed++) {
    const { system, random } = (await play(seed)).world;
    for (const [kind, stored] of [...system.workflows.values()].flatMap((one) => Object.entries(storedBy(one)))) {
      READERS[kind](stored);
      for (let round = 0; round < 30; round++) {
        const damaged = mutate(random, random.chance(0.3) ? { ...stored, format: 1 } : stored);
        try {
          READERS[kind](damaged);
        } catch (error) {
          expect(error, `seed ${seed}, ${kind}`).toBeInstanceOf(TempodagError);
          expect(error.message).toMatch(/is damaged|from a newer tempodag/);
          refused.add(kind);
        }
      }
    }
  }
  expect([...refused].sort()).toEqual(Object.keys(READERS).sort());
});
