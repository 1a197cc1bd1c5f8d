import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { cleanUpLater } from '../support/cleanup.js';

/** An HTTP server on loopback that keeps the JSON posted to it. With a `status` of 0 it never answers. */
export async function startCollector(status = 200) {
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = JSON.parse(await text(request));
    collector.requests.push({ at: Date.now(), method, url, headers, body, status: collector.status });
    if (collector.status) response.writeHead(collector.status, { location: '/elsewhere', ...collector.headers }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => server.close().closeAllConnections());
  const collector = { url: `http://127.0.0.1:${server.address().port}`, status, headers: {}, requests: [] };
  return collector;
}
