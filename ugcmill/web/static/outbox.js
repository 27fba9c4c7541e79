// Calls to the server, in order, each sent until it is answered. They outlive the tab.

const csrf = document.querySelector('meta[name="csrf"]').content;
const STORE = `outbox ${csrf}`;
const OWNER = `${STORE} tab`;
const TIMEOUT_MS = 70_000; // longer than the server waits for its database
const RETRY_MS = 1000;

export class Outbox {
  /** The newest tab takes over. Two that both sent would show one item, and vote on it twice. */
  constructor({ answered, changed }) {
    Object.assign(this, { answered, changed });
    this.calls = JSON.parse(localStorage.getItem(STORE) ?? "[]");
    this.trouble = null;
    this.closed = false;
    this.sending = false;
    this.replaced = false;
    localStorage.setItem(OWNER, Math.random());
    addEventListener("storage", (event) => {
      this.replaced ||= event.key === OWNER;
      this.changed();
    });
  }

  add(path, body = {}) {
    this.calls.push({ path, body });
    this.keep();
    this.send();
  }

  keep() {
    if (!this.replaced) localStorage.setItem(STORE, JSON.stringify(this.calls));
  }

  async send() {
    if (this.sending) return;
    this.sending = true;
    while (this.calls.length && !this.closed && !this.replaced) {
      if (await this.attempt(this.calls[0])) {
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
      this.trouble = "The server cannot be reached. Your answers are kept on this device, and sent once it is back.";
      return false;
    }
    this.closed = response.status === 403;
    this.trouble = this.closed ? null : (reply.error ?? reply.notice);
    if (response.ok) this.answered(call, reply);
    return response.status < 500 && !this.closed;
  }
}

/** Notes that are typed but not yet sent, by item. */
export const drafts = {
  get: (code) => localStorage.getItem(`${STORE} ${code}`),
  set: (code, note) => localStorage[note ? "setItem" : "removeItem"](`${STORE} ${code}`, note),
};
