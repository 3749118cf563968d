-- The gateway stores what the grader's and the inspector's pods post.
grant update (grading, inspection) on runs to grantry_gateway;
