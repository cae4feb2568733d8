/* The `# [linux]` comments of conda_build_config.yaml. */
#pragma once

#include "base/text_file.h"
#include "recipe/v1/rendering.h"

/* The file with each line blanked whose selector is false, so that line numbers still hold. */
struct text_file *line_selectors_apply(struct rendering *rendering, const struct text_file *file,
				       GError **error);
