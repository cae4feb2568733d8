/* How far a recipe's project reaches: the folder whose files a step's key covers. */
#pragma once

/*
 * The outer of the recipe's git work tree, with any superproject, and the folder of the nearest
 * VERSIONS above it. With neither, the working directory if it holds the recipe, else the folder
 * around the recipe's. A home or a folder for temporary files is not taken without a good sign.
 */
char *project_root(const char *recipe_dir);
