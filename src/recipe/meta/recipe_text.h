/*
 * The parts of a meta.yaml's text before its template is applied. conda-build decides by these
 * which variant keys an output uses, so they are found by its rules, and not by the YAML's
 * structure.
 */
#pragma once

/* Each returns a new text, which may be empty. */

/* All that comes before the top level's requirements, tests, outputs, `about` and `extra`. */
char *recipe_text_heading(const char *text);

/* The top level's `requirements`. */
char *recipe_text_requirements(const char *text);

char *recipe_text_without_outputs(const char *text);

/* The item of `outputs` that begins with the n-th `- name:`; if there are fewer, the last. */
char *recipe_text_output(const char *text, int position);

/* From the first `requirements:` at any depth, up to the next top-level key or output. */
char *recipe_text_first_requirements(const char *text);
