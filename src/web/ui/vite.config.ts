import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    outDir: '../../../dist/ui',
    emptyOutDir: true,
    // The bundle ships in the package, so the licences of what it holds ship with it.
    license: { fileName: 'licenses.md' },
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
