import { Brand, Document } from './document.js';

export function SignIn({ title, byPassword }: { title: string; byPassword: boolean }) {
  return (
    <Document title={`Sign in · ${title}`}>
      <main class="sign-in card">
        <Brand title={title} />
        <h1>{byPassword ? 'Sign in' : 'No access'}</h1>
        {byPassword ? (
          <form method="post" action="sign-in" data-values="{}">
            <div class="field">
              <label for="password">Password</label>
              <input id="password" name="password" type="password" autocomplete="current-password" required autofocus />
            </div>
            <p class="problem" role="alert" />
            <button class="primary">Sign in</button>
            <noscript>Signing in needs JavaScript.</noscript>
          </form>
        ) : (
          <p class="muted">
            This dashboard has no password. Sign in to the app with an account that may use it, then come back.
          </p>
        )}
      </main>
    </Document>
  );
}
