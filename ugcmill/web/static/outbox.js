// Calls to the server, in order, each sent until it is answered. They survive a reload.

const csrf = document.querySelector('meta[name="csrf"]').content;
const STORE = `outbox ${csrf}`;
const TIMEOUT_MS = 70_000; // longer than the server waits for its database
const RETRY_MS = 1000;

export class Outbox {
  /** `prepare` may complete a call just before it is first sent, or cancel it by returning false. */
  constructor({ prepare, answered, changed }) {
    Object.assign(this, { prepare, answered, changed });
    this.calls = JSON.parse(sessionStorage.getItem(STORE) ?? "[]");
    this.trouble = null;
    this.closed = false;
    this.sending = false;
  }

  add(path, body = {}) {
    this.calls.push({ path, body });
    this.keep();
    this.send();
  }

  keep() {
    sessionStorage.setItem(STORE, JSON.stringify(this.calls));
  }

  async send() {
    if (this.sending) return;
    this.sending = true;
    while (this.calls.length && !this.closed) {
      const call = this.calls[0];
      const wanted = this.prepare(call);
      this.keep();
      if (!wanted || (await this.attempt(call))) {
        this.calls.shift();
        this.keep();
        this.changed();
      } else {
        this.changed();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    this.sending = false;
  }

  /** Whether the server has dealt with the call for good. */
  async attempt(call) {
    let response, reply;
    try {
      response = await fetch(call.path, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRF-Token": csrf },
        body: JSON.stringify(call.body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      reply = await response.json();
    } catch {
      this.trouble = "The server cannot be reached. Keep this page open: it will go on trying.";
      return false;
    }
    this.closed = response.status === 403;
    this.trouble = response.ok || this.closed ? null : reply.error;
    if (response.ok) this.answered(call, reply);
    return response.status < 500 && !this.closed;
  }
}
