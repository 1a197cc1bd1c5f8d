import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    outDir: '../../../dist/ui',
    emptyOutDir: true,
    // The first with light-dark(), which the themes are written in.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    // The bundle ships in the package, so the licences of what it holds ship with it.
    license: { fileName: 'licenses.md' },
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
