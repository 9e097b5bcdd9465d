apiVersion: v1
kind: Service
metadata:
  name: reviews-stable
spec:
  selector:
    app: reviews
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: v1
kind: Service
metadata:
  name: reviews-canary
spec:
  selector:
    app: reviews
  ports:
    - name: http
      port: 80
      targetPort: http
