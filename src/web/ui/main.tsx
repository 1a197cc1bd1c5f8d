import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queries } from './data/api.js';
import { followLinks } from './data/location.js';
import { revealClipped } from './parts/clipped.js';
import { App } from './shell/app.js';
import './styles/index.css';

followLinks();
revealClipped();
createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
