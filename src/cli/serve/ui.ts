import { withClient, type Globals } from '../command.js';
import { stopSignal, whenAborted } from '../exit.js';
import { print } from '../output.js';

interface UiFlags extends Globals {
  host: string;
  port: number;
  token?: string;
  readOnly?: boolean;
  userHeader?: string;
  temporalUi?: string;
}

export async function ui({ host, port, token, readOnly, userHeader, temporalUi, ...flags }: UiFlags): Promise<void> {
  const stop = stopSignal();
  const { startUi } = await import('../../web/server.js');
  await withClient(flags, async (client) => {
    // An unset variable often arrives as an empty one.
    const server = await startUi({
      client,
      host,
      port,
      readOnly,
      userHeader,
      token: token || undefined,
      temporalUiUrl: temporalUi || undefined,
    });
    print(`ready: ${server.url}${readOnly ? ' (read-only)' : ''}`);
    await whenAborted(stop);
    await server.stop();
  });
}
