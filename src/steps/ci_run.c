#include "steps/ci_run.h"

#include "base/redact.h"

static json_t *describe_run(const char *engine, const char *id, const char *url)
{
	g_autofree char *public_url = redact_url(url);

	return json_pack("{ss so so}", "engine", engine, "id", json_text(id), "url",
			 json_text(public_url));
}

json_t *ci_run_describe(void)
{
	const char *run = g_getenv("GITHUB_RUN_ID");

	if (run) {
		const char *server = g_getenv("GITHUB_SERVER_URL"),
			   *repository = g_getenv("GITHUB_REPOSITORY");
		g_autofree char *url = server && repository ? g_strjoin("/", server, repository,
									"actions/runs", run, NULL)
							    : NULL;

		return describe_run("github", run, url);
	}
	if (g_getenv("CI_PIPELINE_ID"))
		return describe_run("gitlab", g_getenv("CI_PIPELINE_ID"),
				    g_getenv("CI_PIPELINE_URL"));
	if (g_getenv("JENKINS_URL"))
		return describe_run("jenkins", g_getenv("BUILD_ID"), g_getenv("BUILD_URL"));
	return NULL;
}
