#include "command/gate/verdict/repository.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/gate/sites/source.h"
#include "command/os/printf.h"

static const char *real_path(struct pool *pool, const char *path)
{
    char resolved[PATH_MAX];
    return path && realpath(path, resolved) ? pool_text(pool, resolved) : NULL;
}

/* The rest of `path` below `folder`, or NULL. */
static const char *below_folder(const char *folder, const char *path)
{
    size_t length = folder && strcmp(folder, "/") != 0 ? strlen(folder) : 0;
    return folder && path && strncmp(path, folder, length) == 0 && path[length] == '/'
               ? path + length + 1
               : NULL;
}

static bool has_git(struct pool *pool, const char *folder)
{
    return access(pool_printf(pool, "%s/.git", folder), F_OK) == 0;
}

static const char *git_top_level(struct pool *pool, const char *folder)
{
    for (char *top = pool_text(pool, folder); top && *top; *strrchr(top, '/') = '\0')
        if (has_git(pool, top))
            return top;
    return NULL;
}

struct repository repository_find(struct pool *pool)
{
    const char *here = real_path(pool, ".");
    const char *git = git_top_level(pool, here);
    const char *top = real_path(pool, getenv("GITHUB_WORKSPACE"));
    /* actions/checkout may put the repository into a folder of the workspace. */
    if (!top || (below_folder(top, git) && !has_git(pool, top)))
        top = git ? git : here;
    return (struct repository){pool, top, here};
}

/* What follows the last site-packages in a path, or NULL. */
static const char *installed_name(const char *path)
{
    const char *name = NULL;
    for (const char *at = path; (at = strstr(at, "-packages/")); at++)
        if (at - path >= 4 && (strncmp(at - 4, "site", 4) == 0 || strncmp(at - 4, "dist", 4) == 0))
            name = at + strlen("-packages/");
    return name;
}

const char *repository_path(const struct repository *repository, const char *path)
{
    const char *inside = below_folder(repository->top, real_path(repository->pool, path));
    return inside && !installed_name(inside) ? inside : NULL;
}

static const char *find_original(const struct repository *repository, const char *name,
                                 int64_t line, uint16_t hash)
{
    static const char *const layouts[] = {".", "src", "python", "lib"};
    const char *const folders[] = {repository->top, repository->here};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        for (size_t k = 0; folders[i] && k < sizeof layouts / sizeof *layouts; k++) {
            const char *path =
                pool_printf(repository->pool, "%s/%s/%s", folders[i], layouts[k], name);
            const char *inside = repository_path(repository, path);
            uint16_t found = inside ? source_line_hash(path, line) : 0;
            if (found && (!hash || found == hash))
                return inside;
        }
    return NULL;
}

const char *repository_path_of_site(const struct repository *repository,
                                    const struct site_change *site)
{
    const char *file = site->python ? site->python->file : NULL;
    if (!file || site->python->line <= 0 || strlen(file) >= PATH_MAX)
        return NULL;
    const char *inside = repository_path(repository, file);
    if (inside)
        return inside;
    int64_t line = site->python->line;
    uint16_t hash = site->text_hash ? site->text_hash : source_line_hash(file, line);
    if (installed_name(file))
        return find_original(repository, installed_name(file), line, hash);
    for (; !inside && *file; file += strcspn(file, "/")) {
        file += strspn(file, "/");
        inside = find_original(repository, file, line, hash);
    }
    return inside;
}
