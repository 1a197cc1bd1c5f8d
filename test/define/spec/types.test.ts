import ts from 'typescript';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/package-path.js';

test('types flow along edges, mistakes are compile errors, and the examples compile', () => {
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: () => {} };
  const { fileNames, options } = ts.getParsedCommandLineOfConfigFile(packagePath('examples/tsconfig.json'), {}, host);
  expect(fileNames).toContain(packagePath('examples/revenue/dag.ts'));
  const program = ts.createProgram([packagePath('test/define/spec/types.fixture.ts'), ...fileNames], options);
  expect(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), ts.createCompilerHost(options))).toBe('');
});
