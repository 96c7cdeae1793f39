/** Only so that start-up can also be timed under {@code -p ... -m ...}. */
module neverslower {
}
