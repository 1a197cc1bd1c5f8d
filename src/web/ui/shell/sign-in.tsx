import { useState } from 'react';
import { post, useAction } from '../data/api.js';
import { useTitle } from '../data/location.js';
import logo from '../logo.svg';
import { Notice } from '../parts/status.js';

export function SignIn({ again }: { again: boolean }) {
  const [token, setToken] = useState('');
  const signIn = useAction(() => post('/session', { token }));
  useTitle('Sign in');

  return (
    <form
      className="card sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate();
      }}
    >
      <h1>
        <img src={logo} alt="" /> tempodag
      </h1>
      {again && <Notice tone="info">Your session has ended. Sign in again.</Notice>}
      <label className="field">
        Token
        <input type="password" required autoFocus value={token} onChange={(event) => setToken(event.target.value)} />
      </label>
      <p className="muted">The one that this server was started with.</p>
      {signIn.error && <Notice tone="danger">{signIn.error.message}</Notice>}
      <button className="primary">Sign in</button>
    </form>
  );
}
