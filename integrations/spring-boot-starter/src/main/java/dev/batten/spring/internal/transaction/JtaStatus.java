package dev.batten.spring.internal.transaction;

import jakarta.transaction.Status;
import jakarta.transaction.SystemException;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.UserTransaction;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.jta.JtaTransactionManager;

/** Queries a JTA provider for the calling thread's status. Isolates the optional JTA dependency. */
record JtaStatus(JtaTransactionManager manager) {

  boolean hasTransaction() {
    TransactionManager provider = manager.getTransactionManager();
    UserTransaction user = manager.getUserTransaction();
    try {
      // A container may forbid the use of UserTransaction in a transaction that it began.
      return provider != null
          ? provider.getStatus() != Status.STATUS_NO_TRANSACTION
          : user != null && user.getStatus() != Status.STATUS_NO_TRANSACTION;
    } catch (SystemException e) {
      throw new TransactionSystemException(
          "Cannot read the JTA transaction status of the calling thread", e);
    }
  }
}
