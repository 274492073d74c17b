# The peer of irt: fits mirt's two-parameter model to the training rows that
# `evenhand split` wrote, and scores it on the test rows. Only the fit of the
# items is timed.
suppressMessages(library(mirt))
part <- function(name) read.csv(file.path(commandArgs(TRUE)[1], name))
train <- part("train.csv")
test <- part("test.csv")
users <- unique(train$user)
items <- unique(train$item)
answers <- matrix(NA_integer_, length(users), length(items), dimnames = list(NULL, paste0("i", seq_along(items))))
answers[cbind(match(train$user, users), match(train$item, items))] <- train$response

seconds <- system.time(fit <- mirt(answers, 1, "2PL", verbose = FALSE))[["elapsed"]]

test <- test[test$user %in% users & test$item %in% items, ]
fitted <- coef(fit, simplify = TRUE)$items[match(test$item, items), ]
score <- fitted[, "a1"] * fscores(fit)[match(test$user, users), 1] + fitted[, "d"]
right <- test$response == 1
auc <- (mean(rank(score)[right]) - (sum(right) + 1) / 2) / sum(!right)
cat(sprintf('{"seconds": %f, "quality": %f}\n', seconds, auc))
