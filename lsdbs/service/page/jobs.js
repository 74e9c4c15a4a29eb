"use strict";
// Calls the service, and follows its jobs.

const byId = id => document.getElementById(id);
const pause = seconds => new Promise(resolve => setTimeout(resolve, 1000 * seconds));

/** A body goes as JSON, unless it is a form. */
async function call(route, method = "GET", body = undefined) {
  const isForm = body instanceof URLSearchParams;
  const headers = isForm ? {} : { "Content-Type": "application/json" };
  if (localStorage.token) headers.Authorization = `Bearer ${localStorage.token}`;
  const answer = await fetch(route, { method, headers, body: isForm ? body : JSON.stringify(body) });
  if (answer.ok) return answer;
  if (answer.status === 401) {
    byId("login").hidden = false;
    byId("token").focus();
  }
  if ([502, 503, 504].includes(answer.status) && answer.headers.get("Content-Type") !== "application/json") {
    throw new TypeError(answer.statusText); // a proxy has lost the service, so fail as fetch would
  }
  const { detail, reason } = await answer.json().catch(() => ({}));
  throw new Error(detail ?? reason ?? `${answer.status} ${answer.statusText}`);
}

const jobRoute = id => `api/jobs/${encodeURIComponent(id)}`;

/** Runs an action, and shows why it failed. */
async function attempt(action) {
  byId("error").hidden = true;
  try {
    await action();
  } catch (error) {
    byId("error").textContent = error instanceof TypeError ? "The service cannot be reached." : error.message;
    byId("error").hidden = false;
    byId("error").scrollIntoView({ block: "nearest" });
  }
}

/** A section that follows one job, and then shows its results. */
class Panel {
  /** `downloads` has the formats for each kind of job. */
  constructor(name, downloads, draw) {
    Object.assign(this, { name, downloads, draw, root: byId(name), job: null, view: null });
  }

  async show(id) {
    if (id === this.job) return this.view?.follow();
    const turn = Symbol(); // a job may be left and shown again while its first answers are under way
    const isCurrent = () => this.turn === turn;
    Object.assign(this, { job: id, view: null, turn });
    this.root.hidden = !id;
    if (!id) return;
    const route = jobRoute(id);
    const status = make("span", { class: "status", role: "status" }, "Waiting");
    const bar = make("progress", { "aria-label": "Progress" });
    const cancel = make("button", { onclick: () => attempt(() => call(route, "DELETE")) }, "Cancel");
    const link = linkTo({}, { class: "link" }, "Link to this result");
    const tools = make("div", { class: "tools" }, status, bar, cancel, link);
    this.root.replaceChildren(tools);
    this.root.focus();
    try {
      const job = await this.follow(isCurrent, route, status, bar);
      if (!isCurrent()) return;
      if (job.state === "failed") throw new Error(job.error);
      if (!this.downloads[job.kind]) throw new Error("This link does not fit its job.");
      // The results say what the command's summary does, but for the time, the rate and the hardware.
      status.textContent = job.summary?.replace(/.*( in [\d.,]+ s), .*/, "Done$1") ?? "Cancelled";
      tools.replaceChildren(status, ...(job.state === "done" ? [link, ...this.downloader(route, job.kind)] : []));
      this.root.append(...job.warnings.map(text => make("p", { class: "warning" }, text)));
      if (job.state !== "done") return;
      const view = await this.draw(this.root.appendChild(make("div")), `${route}/result`);
      if (isCurrent()) this.view = view;
    } catch (error) {
      if (isCurrent()) this.show(null);
      throw error;
    }
  }

  /** A job outlives a restart of the service, so a lost connection is tried again. */
  async follow(isCurrent, route, status, bar) {
    while (isCurrent()) {
      try {
        const job = await (await call(`${route}?wait=0.3`)).json();
        if (job.state !== "queued" && job.state !== "running") return job;
        status.textContent = job.state === "queued" ? "Waiting for its turn" : "Running";
        bar.value = job.progress;
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
        status.textContent = "The service cannot be reached; trying again";
        await pause(2);
      }
    }
  }

  /** A plain link could not send the token. */
  downloader(route, kind) {
    const format = menu({ "aria-label": "Format" }, this.downloads[kind]);
    const save = async () => {
      const answer = await call(`${route}/result?outfmt=${format.value}`);
      saveFile(answer.headers.get("Content-Disposition").match(/filename="(.*)"/)[1], await answer.blob());
    };
    return [format, make("button", { class: "download", onclick: () => attempt(save) }, "Download")];
  }
}
