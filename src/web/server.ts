import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { TempodagError } from '../base/errors.js';
import { createApp } from './app.js';
import { isLoopback } from './guards.js';
import type { AppOptions } from './options.js';

export interface UiOptions extends AppOptions {
  /** Default `127.0.0.1`. Any address that is not loopback needs a `token`. */
  host?: string;
  /** 0 picks a free one. */
  port: number;
}

interface UiServer {
  url: string;
  /** Also ends the logs that are being followed. The client stays open. */
  stop(): Promise<void>;
}

/** Serves the web UI and its HTTP API, and resolves once it listens. */
export async function startUi({ host: givenHost, port, ...options }: UiOptions): Promise<UiServer> {
  const host = givenHost?.trim().replace(/^\[(.*)\]$/, '$1') || '127.0.0.1';
  // A token read from a file ends in a newline, and an unset variable gives an empty one.
  const token = options.token?.trim() || undefined;
  if (!token && !isLoopback(host)) {
    throw new TempodagError(
      'bad_input',
      `Listening on ${host} would let anyone who can reach it run and change DAGs. ` +
        'Set a token with --token or TEMPODAG_UI_TOKEN, or listen on 127.0.0.1.',
    );
  }

  // Without its scheme, a browser would read the address as a path of this UI, or as a scheme.
  if (options.temporalUiUrl !== undefined && !/^https?:\/\//i.test(options.temporalUiUrl)) {
    const fix = 'Write it like http://localhost:8233.';
    throw new TempodagError('bad_input', `"${options.temporalUiUrl}" is not the URL of Temporal's UI. ${fix}`);
  }

  if (options.userHeader !== undefined && !/^[\w-]+$/.test(options.userHeader)) {
    const fix = 'Give only its name, such as X-Forwarded-User.';
    throw new TempodagError('bad_input', `"${options.userHeader}" is not the name of a header. ${fix}`);
  }

  const app = createApp({ ...options, token });
  // Under `dev`, other code in this process relies on Node's own Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === 'EADDRINUSE' ? 'the port is in use' : message;
    const fix = 'Choose another port or address.';
    throw new TempodagError('bad_input', `The UI cannot listen on ${host}:${port}: ${reason}. ${fix}`, { cause });
  }

  const name = ['0.0.0.0', '::'].includes(host) ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    stop: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
