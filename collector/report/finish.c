#include "report/finish.h"

#include "report/advice/advice.h"
#include "report/labels/python.h"
#include "report/merge/merge.h"

void finish_profile(struct profile *profile, bool may_allocate)
{
    merge_finish(profile, may_allocate);
    python_files_tell_apart(profile);
    advise(profile);
}
