import { CircleAlert, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Answer, ApiError } from '../data/api.js';
import { Message } from './message.js';

const ICONS = { info: Info, warning: TriangleAlert, danger: CircleAlert };

export function Notice({ tone, children }: { tone: keyof typeof ICONS; children: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === 'info' ? 'status' : 'alert'}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export const Empty = ({ title, children }: { title: string; children?: ReactNode }) => (
  <div className="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

export const Loading = ({ what }: { what: string }) => (
  <div className="empty loading" role="status">
    Loading {what}…
  </div>
);

const TITLES: Partial<Record<ApiError['code'], string>> = {
  not_found: 'Not found',
  no_worker: 'This needs a worker',
  unreachable: 'Temporal does not answer',
  offline: 'No connection',
};

export const Failure = ({ error }: { error: ApiError }) => (
  <Empty title={TITLES[error.code] ?? 'This cannot be shown'}>
    <Message text={error.message} />
  </Empty>
);

/** The banner says these once for the whole page. */
export const isOutage = ({ code }: ApiError): boolean => code === 'offline' || code === 'unreachable';

interface LoadedProps<Data> {
  answer: Answer<Data>;
  what: string;
  children: (data: Data) => ReactNode;
}

/** The last good answer stays on the page through an outage, which the banner explains. */
export function Loaded<Data>({ answer: { data, error }, what, children }: LoadedProps<Data>) {
  if (data === undefined) return error ? <Failure error={error} /> : <Loading what={what} />;
  if (error?.code === 'not_found') return <Failure error={error} />;
  const unexplained = error && !isOutage(error);
  return (
    <>
      {unexplained && (
        <Notice tone="warning">
          This may be out of date. <Message text={error.message} />
        </Notice>
      )}
      {children(data)}
    </>
  );
}
